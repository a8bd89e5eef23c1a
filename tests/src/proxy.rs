//! A TCP proxy that can break the link to a server, and mend it.

use std::io;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Open,
    Cut,
    Stalled,
    /// Open to new connections only.
    Abandoned,
}

pub struct Proxy {
    pub port: u16,
    link: watch::Sender<Link>,
    _accepting: AbortOnDropHandle<()>,
}

impl Proxy {
    /// Forwards a new loopback port to `target`, another.
    pub async fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
        let port = listener.local_addr().expect("it is bound").port();
        let (link, state) = watch::channel(Link::Open);
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, target, state.clone()));
            }
        });
        Self { port, link, _accepting: AbortOnDropHandle::new(accepting) }
    }

    /// Closes every connection, and each new one.
    pub fn cut(&self) {
        self.link.send_replace(Link::Cut);
    }

    /// Keeps connections open, and passes nothing on.
    pub fn stall(&self) {
        self.link.send_replace(Link::Stalled);
    }

    /// The connections that are open now stay so, silent for good. New ones work.
    pub fn abandon(&self) {
        self.link.send_replace(Link::Abandoned);
    }

    pub fn restore(&self) {
        self.link.send_replace(Link::Open);
    }
}

async fn forward(
    mut client: TcpStream,
    target: u16,
    mut link: watch::Receiver<Link>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", target)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut copying = std::pin::pin!(tokio::io::copy_bidirectional(&mut client, &mut server));
    let mut is_new = true;
    loop {
        let state = *link.borrow_and_update();
        match state {
            Link::Cut => return Ok(()),
            Link::Abandoned if !is_new => return std::future::pending().await,
            _ => is_new = false,
        }
        tokio::select! {
            biased;
            changed = link.changed() => changed.map_err(io::Error::other)?,
            ended = &mut copying, if state != Link::Stalled => return ended.map(drop),
        }
    }
}
