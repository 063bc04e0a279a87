//! The type of a sample expression, as in `balance hash EXPRESSION`.
//!
//! HAProxy hashes a string as its bytes, but an integer or an address in binary form.

use super::{keywords::is_listed, syntax::Line};

const STRING_FETCHES: &str = "base capture.req.hdr capture.req.uri cook hdr http_auth_bearer \
    http_auth_user method path pathq query req.body_param req.cook req.fhdr req.hdr req.ssl_sni \
    req_ssl_sni ssl_c_s_dn ssl_fc_sni str url url_param urlp var";

const STRING_CONVERTERS: &str = "base64 concat field hex host_only lower ltrim map map_beg map_end \
    map_reg map_str regsub rtrim upper url_dec word";

/// Splits `expression` at the commas outside parentheses.
fn split_steps(expression: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    expression.split(move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    })
}

/// Whether the last fetch or converter of `expression` is known to return a string.
pub(super) fn is_string(expression: &str) -> bool {
    let last = split_steps(expression).enumerate().last();
    let (index, step) = last.unwrap_or_default();
    let name = step.split('(').next().unwrap_or(step);
    is_listed(if index == 0 { STRING_FETCHES } else { STRING_CONVERTERS }, name)
}

/// If `expression` is `var(NAME)`, returns a line that sets it to something other than a string.
pub(super) fn find_non_string_assignment<'s, 'a>(
    expression: &str,
    mut lines: impl Iterator<Item = &'s Line<'a>>,
) -> Option<&'s Line<'a>> {
    let variable = expression.strip_prefix("var(")?.strip_suffix(')')?.split(',').next()?;
    let assigns = |action: &str| {
        let arguments = action.strip_prefix("set-var(");
        arguments.and_then(|arguments| arguments.split([',', ')']).next()) == Some(variable)
    };
    lines.find(|line| {
        line.texts().array_windows().any(|[action, value]| assigns(action) && !is_string(value))
    })
}
