//! What the operating system asks of the process.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

pub(super) enum Signal {
    Stop,
    #[cfg_attr(not(unix), allow(dead_code))]
    Reload,
}

pub(super) struct Signals {
    #[cfg(unix)]
    streams: [unix::Signal; 3],
}

impl Signals {
    /// From here on a signal is kept for [`Signals::next`], and does not end the process.
    pub(super) fn listen() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            streams: [
                unix::signal(SignalKind::terminate())?,
                unix::signal(SignalKind::interrupt())?,
                unix::signal(SignalKind::hangup())?,
            ],
        })
    }

    #[cfg(unix)]
    pub(super) async fn next(&mut self) -> Signal {
        let [terminate, interrupt, hangup] = &mut self.streams;
        tokio::select! {
            _ = terminate.recv() => Signal::Stop,
            _ = interrupt.recv() => Signal::Stop,
            _ = hangup.recv() => Signal::Reload,
        }
    }

    #[cfg(not(unix))]
    pub(super) async fn next(&mut self) -> Signal {
        let _ = tokio::signal::ctrl_c().await;
        Signal::Stop
    }

    pub(super) async fn stop(&mut self) {
        while !matches!(self.next().await, Signal::Stop) {}
    }
}
