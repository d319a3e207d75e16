//! World of Warcraft collision models.
