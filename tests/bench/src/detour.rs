//! C++ Detour, as a peer.
