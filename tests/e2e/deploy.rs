//! The deployment files, with the real programs that read them.
