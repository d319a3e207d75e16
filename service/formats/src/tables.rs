//! Perfect World coordinate and task tables.
