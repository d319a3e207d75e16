//! Walks on ships and other transports.
