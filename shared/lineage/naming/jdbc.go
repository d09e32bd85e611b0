package naming

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// fromJDBC rewrites a JDBC URL as a plain URI, if it can tell the system.
func fromJDBC(text string) (address string, ok bool) {
	rest, ok := cutPrefixFold(text, "jdbc:")
	if !ok {
		return "", false
	}
	if _, _, ok := cutScheme(rest); ok {
		return rest, true
	}
	for _, scheme := range []string{"sqlite", "duckdb"} {
		if file, ok := cutPrefixFold(rest, scheme+":/"); ok {
			return scheme + ":///" + file, true
		}
	}
	_, isOracle := cutPrefixFold(rest, "oracle:")
	if _, address, ok := strings.Cut(rest, "@"); ok && isOracle {
		return "oracle://" + oracleConnectString(address), true
	}
	// Wrappers stand before the system and its modes behind it, as in jtds:sqlserver:// and mysql:loadbalance://.
	protocols, address, ok := strings.Cut(rest, "://")
	if !ok {
		return "", false
	}
	for protocol := range strings.SplitSeq(protocols, ":") {
		scheme, _, _ := cutScheme(protocol + "://")
		if systems[scheme].family == SQL {
			return scheme + "://" + withDottedTable(address), true
		}
	}
	return "", false
}

// withDottedTable turns host/database/table into host/database.table.
func withDottedTable(address string) string {
	parts := strings.Split(address, "/")
	if len(parts) != 3 || parts[2] == "" || strings.ContainsAny(parts[1]+parts[2], ".?;") {
		return address
	}
	return parts[0] + "/" + parts[1] + "." + parts[2]
}

// sqlServerHost reads the server of a URL that gives it as an option.
func sqlServerHost(options string) string {
	host, port := option(options, "servername", "server"), option(options, "portnumber", "port")
	if host == "" || port == "" {
		return host
	}
	return host + ":" + port
}

// oracleConnectString reads what follows the @ of Oracle's URL: [tcps:]//host:port/service, host:port:SID or a descriptor.
func oracleConnectString(address string) string {
	if strings.HasPrefix(address, "(") {
		return address
	}
	parts := strings.Split(address, ":")
	if len(parts) == 3 && !strings.Contains(address, "/") {
		return parts[0] + ":" + parts[1] + "/" + parts[2]
	}
	if _, rest, ok := strings.Cut(address, "//"); ok {
		return rest
	}
	return strings.TrimLeft(strings.TrimPrefix(address, "tcp:"), "/")
}

// oracleAddress mends what follows oracle://, where producers put a whole descriptor, or the port behind the slash.
func oracleAddress(address string) string {
	if strings.HasPrefix(address, "(") {
		return fromDescriptor(address)
	}
	server, name, _ := strings.Cut(address, "/")
	end := strings.IndexAny(name, "/:")
	if end <= 0 || !onlyDigits(name[:end]) {
		return address
	}
	host, _ := cutPort(server)
	return host + ":" + name[:end] + "/" + name[end+1:]
}

var descriptorSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\(\s*(address|host|port|service_name|sid)\s*=\s*([^()\s]*)`)
})

// fromDescriptor takes the hosts and the service from a TNS descriptor, and keeps any table's name behind it.
func fromDescriptor(address string) string {
	end := strings.LastIndexByte(address, ')') + 1
	var (
		servers []struct{ host, port string }
		service string
	)
	for _, setting := range descriptorSetting().FindAllStringSubmatch(address[:end], -1) {
		key, value, last := strings.ToLower(setting[1]), setting[2], len(servers)-1
		switch {
		case key == "address":
			servers = append(servers, struct{ host, port string }{})
		case key == "service_name" || key == "sid":
			service = cmp.Or(service, value)
		case last >= 0 && key == "host":
			servers[last].host = value
		case last >= 0:
			servers[last].port = value
		}
	}
	var hosts []string
	for _, server := range servers {
		if server.host != "" {
			hosts = append(hosts, server.host+":"+server.port)
		}
	}
	if hosts == nil {
		return address
	}
	_, table, _ := strings.Cut(address[end:], "/")
	return strings.Join(hosts, ",") + "/" + service + "/" + table
}
