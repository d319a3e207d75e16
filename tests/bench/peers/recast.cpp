// C++ Recast behind a C interface.
