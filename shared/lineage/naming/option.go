package naming

import (
	"slices"
	"strings"

	"etlog/shared/lineage/secret"
)

// cutOptions splits off what configures a connection. A ? or ; that starts no option is part of a name.
func (s system) cutOptions(rest string) (address, options string) {
	if head, _, ok := strings.Cut(rest, "="); ok && s.opener != "" && !strings.ContainsAny(head, "?;") {
		i := strings.LastIndex(head, s.opener)
		if i >= 0 && !strings.ContainsAny(head[i+1:], "./") {
			return rest[:i], strings.ReplaceAll(rest[i+1:], ",", ";")
		}
	}
	i := strings.IndexAny(rest, "?;")
	if i >= 0 && (strings.Contains(rest[i:], "=") || !strings.Contains(rest[:i], ".")) {
		return rest[:i], rest[i+1:]
	}
	return rest, ""
}

// cutQuery splits off a query, less what grants access and so differs each time one file is fetched.
// Except on the web, a ? that starts no such query is a plain character.
func cutQuery(rest, scheme string) (address, query string) {
	address, query, _ = strings.Cut(rest, "?")
	signed := option(query, "sig", "signature", "x-amz-signature", "x-goog-signature") != ""
	kept := strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(strings.ToLower(parameter), "=")
		return value == secret.Mask ||
			signed && (strings.HasPrefix(name, "x-amz-") || strings.HasPrefix(name, "x-goog-") || slices.Contains(signing, name))
	}), "&")
	if kept == query && systems[scheme].family == Files && !strings.HasPrefix(scheme, "http") {
		return rest, ""
	}
	return address, kept
}

var signing = []string{
	"x-id", "sig", "signature", "expires", "policy", "key-pair-id", "awsaccesskeyid", "googleaccessid",
	"sv", "sr", "st", "sp", "se", "ss", "si", "sip", "spr", "srt", "sdd", "ses", "skoid", "sktid", "skt", "ske", "sks", "skv",
}

func option(options string, names ...string) string {
	for pair := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(names, strings.ToLower(name)) {
			return value
		}
	}
	return ""
}
