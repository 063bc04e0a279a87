//! Minimal HTTP/1.1 and HTTP/2 clients.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use crate::harness::connect;

pub(crate) struct Client {
    port: u16,
    connection: BufReader<TcpStream>,
}

impl Client {
    pub(crate) fn new(port: u16) -> Self {
        Self { port, connection: BufReader::new(connect(port)) }
    }

    /// Requests `target` from `pool`, with `key` as the `X-Key` header. Returns the response's
    /// body, which is empty for status 503.
    pub(crate) fn get_body(&mut self, pool: &str, target: &str, key: &str) -> String {
        let request = format!(
            "GET {target} HTTP/1.1\r\nHost: test\r\nX-Pool: {pool}\r\nX-Key: {key}\r\n\r\n"
        );
        self.connection.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = self.connection.by_ref().lines().map(|line| line.unwrap().to_lowercase());
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        if head[0].contains("503") {
            *self = Self::new(self.port);
            return String::new();
        }
        assert!(head[0].contains("200"), "{request}{head:?}");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        self.connection.read_exact(&mut body).unwrap();
        String::from_utf8(body).unwrap()
    }
}

/// Requests `https://test` and `path` over a new cleartext HTTP/2 connection, and returns the body.
pub(crate) fn get_http2_body(port: u16, path: &str) -> String {
    const DATA: u8 = 0;
    const HEADERS: u8 = 1;
    const SETTINGS: u8 = 4;
    const END_STREAM_AND_HEADERS: u8 = 0b101;

    // HPACK's static table: GET and https are whole entries; :authority and :path are names.
    let mut block = vec![0x82, 0x87];
    for (name_index, value) in [(1, "test"), (4, path)] {
        block.extend([name_index, u8::try_from(value.len()).unwrap()]);
        block.extend(value.bytes());
    }
    let mut request = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
    request.extend([0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]);
    request.extend([0, 0, block.len() as u8, HEADERS, END_STREAM_AND_HEADERS, 0, 0, 0, 1]);
    request.extend(block);

    let mut connection = connect(port);
    connection.write_all(&request).unwrap();
    loop {
        let mut header = [0; 9];
        connection.read_exact(&mut header).unwrap();
        let mut payload = vec![0; u16::from_be_bytes([header[1], header[2]]).into()];
        connection.read_exact(&mut payload).unwrap();
        if header[3] == DATA {
            return String::from_utf8(payload).unwrap();
        }
    }
}
