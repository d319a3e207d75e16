// C++ Detour behind a C interface.
