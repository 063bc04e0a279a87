//! The keywords that ringlab knows. Any other may be a misspelling, or affect placement.

/// The sections that have no servers and that no backend inherits from.
pub(super) const OTHER_SECTIONS: &str = "acme cache crt-store fcgi-app global healthcheck \
    http-errors log-forward log-profile mailers namespace_list peers program resolvers ring traces \
    userlist";

/// The first words of a backend's lines.
pub(super) const DIRECTIVES: &str = "acl backlog balance bind bind-process capture clitcpka-cnt \
    clitcpka-idle clitcpka-intvl clitimeout compression contimeout cookie crt declare default \
    default-server default_backend description disabled dispatch dynamic-cookie-key email-alert \
    enabled error-log-format errorfile errorfiles errorloc errorloc302 errorloc303 external-check \
    filter filter-sequence force-be-switch force-persist fullconn grace guid hash-balance-factor \
    hash-preserve-affinity hash-type http-after-response http-check http-error http-request \
    http-response http-reuse http-send-name-header id ignore-persist load-server-state-from-file \
    log log-format log-format-sd log-steps log-tag max-keep-alive-queue max-session-srv-conns \
    maxconn mode monitor monitor-uri no option persist quic-initial rate-limit redirect retries \
    retry-on server server-state-file-name server-template source srvtcpka-cnt srvtcpka-idle \
    srvtcpka-intvl srvtimeout ssl-f-use stats stick stick-table tcp-check tcp-request tcp-response \
    timeout transparent unique-id-format unique-id-header use-fcgi-app use-server use_backend";

/// The words of a `server` line that take no value and do not affect placement.
pub(super) const IGNORED_FLAGS: &str = "allow-0rtt check-reuse-pool check-send-proxy \
    check-sni-auto check-ssl check-via-socks4 non-stick renegotiate sni-auto ssl ssl-reuse stick \
    strict-maxconn tfo tls-tickets";

pub(super) const IGNORED_FLAG_PREFIXES: [&str; 3] = ["no-", "force-", "send-proxy"];

/// The words of a `server` line that take one value and do not affect placement.
pub(super) const IGNORED_SETTINGS: &str = "addr agent-addr agent-inter agent-port agent-send alpn \
    ca-file cc check-alpn check-pool-conn-name check-proto check-sni ciphers ciphersuites \
    client-sigalgs cookie crl-file crt curves downinter error-limit fall fastinter guid \
    healthcheck idle-ping init-addr init-state inter interface ktls log-bufsize log-proto \
    max-reuse maxconn maxqueue minconn namespace npn observe on-error on-marked-down on-marked-up \
    pool-conn-name pool-low-conn pool-max-conn pool-purge-delay port proto proxy-v2-options \
    quic-cc-algo redir resolve-net resolve-opts resolve-prefer rise shard sigalgs slowstart sni \
    socks4 source ssl-max-ver ssl-min-ver tcp-md5sig tcp-ut usesrc verify verifyhost ws";

/// Whether `word` is in the space-separated `list`.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
