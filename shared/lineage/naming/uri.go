package naming

import (
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// uri is an address taken apart and put into its one spelling.
type uri struct {
	system
	scheme  string
	host    string // without a scheme: the namespace of Glue or BigQuery, or empty
	path    string // without a leading slash; all there is if the address has neither scheme nor host
	query   string // part of the name
	options string // no part of it
}

// parse accepts any text: what it cannot take apart stays as written.
func parse(text string) uri {
	text = strings.TrimSpace(text)
	scheme, rest, ok := cutScheme(withScheme(text))
	switch {
	case scheme == bigQuery:
		rest, _, _ = strings.Cut(rest, "?")
		return parseBare(bigQuery + "/" + strings.ReplaceAll(strings.Trim(rest, "/"), "/", "."))
	case !ok:
		return parseBare(text)
	}
	u := uri{scheme: scheme, system: systems[scheme]}
	_, jdbc := cutPrefixFold(text, "jdbc:")
	if u.port != "" {
		rest = strings.ReplaceAll(rest, ","+scheme+"://", ",") // a list of hosts may repeat the scheme
	}
	if jdbc || u.port != "" || u.family != Other && u.family != Files {
		rest, u.options = u.cutOptions(rest)
	} else {
		rest, u.query = cutQuery(rest, scheme)
	}
	u.host, u.path, _ = strings.Cut(rest, "/")
	if u.scheme == "mssql" && u.host == "" {
		u.host = sqlServerHost(u.options)
	}
	u.cleanHost()
	u.cleanPath()
	if u.family == SQL && u.path == "" {
		u.path = option(u.options, "databasename", "database", "dbname", "db", "service_name")
	}
	return u
}

// parseBare reads an address that has no scheme.
func parseBare(text string) uri {
	u := uri{system: systemOf(text), path: trimEnd(text)}
	if u.family == Other {
		return u
	}
	if !strings.HasPrefix(text, glue) {
		u.host, u.path, _ = strings.Cut(u.path, "/")
		u.path = withoutSnapshot(strings.Replace(u.path, ":", ".", 1)) // project:dataset.table
		return u
	}
	u.host, u.path, _ = strings.Cut(strings.Replace(strings.ToLower(u.path), ":table/", "/table/", 1), "/")
	parts := strings.Split(u.path, "/")
	if len(parts) == 3 && parts[0] == "table" && !strings.Contains(u.path, ".") {
		u.path = parts[1] + "." + parts[2]
	}
	return u
}

// cutScheme returns the usual spelling of a URI's scheme, and what follows its slashes.
func cutScheme(text string) (scheme, rest string, ok bool) {
	scheme, rest, ok = strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	if !ok || scheme == "" || !isLetter(scheme[0]) || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789_+.-") != "" {
		return "", text, false
	}
	base, _, _ := strings.Cut(scheme, "+")
	if base != "mongodb" {
		scheme = base // SQLAlchemy names the driver too
	}
	if usual, ok := spellings[scheme]; ok {
		scheme = usual
	}
	return scheme, rest, true
}

// These schemes need no host. OpenLineage then gives the scheme alone as the namespace.
var hostless = []string{"file", "hdfs", "dbfs"}

// withScheme rewrites the spellings of an address that lack `scheme://`.
func withScheme(text string) string {
	if address, ok := fromJDBC(text); ok {
		text = address
	}
	if address, ok := cutPrefixFold(text, "oracle://"); ok {
		return "oracle://" + oracleAddress(address)
	}
	local, isFile := cutPrefixFold(text, "file:")
	if isFile {
		local = strings.TrimLeft(local, "/")
	}
	if hasDrive(local) {
		return "file:///" + strings.ReplaceAll(local, `\`, "/")
	}
	if strings.HasPrefix(text, "/") {
		return "file://" + text
	}
	for _, scheme := range hostless {
		if rest, ok := cutPrefixFold(text, scheme+":/"); ok && !strings.HasPrefix(rest, "/") {
			return scheme + ":///" + rest
		}
	}
	return text
}

// hasDrive recognizes a path of Windows.
func hasDrive(path string) bool {
	return len(path) > 2 && isLetter(path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

func (u *uri) cleanPath() {
	if u.scheme == "file" {
		u.path = unescape(u.path)
	}
	if u.scheme == "file" || u.scheme == "hdfs" {
		u.path = path.Clean("/" + u.path)
	}
	u.path = trimEnd(strings.TrimLeft(u.path, "/"))
	if u.scheme == "file" && hasDrive(u.path+"/") {
		u.path = strings.ToUpper(u.path[:1]) + u.path[1:]
	}
}

// unescape decodes a file's path, unless that would change how the name reads the next time.
func unescape(text string) string {
	plain, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(plain) || strings.ContainsAny(plain, "%?") || strings.Count(plain, "/") != strings.Count(text, "/") {
		return text
	}
	return plain
}

// join puts a part below the path.
func (u *uri) join(part string) {
	if u.path != "" {
		part = u.path + "/" + strings.TrimLeft(part, "/")
	} else if u.scheme != "" || u.host != "" {
		part = strings.TrimLeft(part, "/")
	}
	u.path = part
}

func (u uri) String() string {
	if u.scheme == "" && u.host == "" {
		return u.path
	}
	text := u.host
	if u.scheme != "" {
		text = u.scheme + "://" + u.host
	}
	if u.path != "" || u.host == "" {
		text += "/" + u.path
	}
	if u.query != "" {
		text += "?" + u.query
	}
	return text
}

func trimEnd(path string) string {
	return strings.TrimRightFunc(path, func(r rune) bool { return r == '/' || unicode.IsSpace(r) })
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}
