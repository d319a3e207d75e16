//! A controller for passengers of transports.
