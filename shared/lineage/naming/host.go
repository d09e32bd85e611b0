package naming

import (
	"slices"
	"strings"
)

// cleanHost puts the host, or a list of them, into its one spelling.
func (u *uri) cleanHost() {
	// In Azure's schemes the part before @ is the container; elsewhere it is a user.
	if u.scheme != "abfss" && u.scheme != "wasbs" {
		u.host = u.host[strings.LastIndexByte(u.host, '@')+1:]
	}
	u.host = strings.ToLower(u.host)
	if u.scheme == "postgres" && strings.Contains(u.host, ".redshift.amazonaws.com") {
		u.scheme, u.system = "redshift", systems["redshift"]
	}
	if u.scheme == "mssql" {
		u.host = strings.Replace(u.host, ",", ":", 1) // its own way to write a port
	}
	hosts := strings.Split(u.host, ",")
	for i, host := range hosts {
		hosts[i] = u.server(host)
	}
	slices.Sort(hosts)
	u.host = strings.Join(hosts, ",")
}

func (u *uri) server(address string) string {
	host, port := cutPort(address)
	labels := strings.Split(host, ".")
	switch {
	case u.scheme == "file" && host == "localhost":
		host = ""
	case u.scheme == "snowflake":
		host = snowflakeAccount(host)
	case u.scheme == "redshift" && len(labels) >= 6 && strings.HasPrefix(labels[3], "redshift") && labels[4] == "amazonaws":
		host = labels[0] + "." + labels[2] // cluster and region
	}
	if port == "" && host != "" {
		port = u.port
	}
	if port == "" || port == u.implied {
		return host
	}
	return host + ":" + port
}

func cutPort(address string) (host, port string) {
	i := strings.LastIndexByte(address, ':')
	if i >= 0 && onlyDigits(address[i+1:]) {
		return address[:i], address[i+1:]
	}
	return address, ""
}

func onlyDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// snowflakeAccount returns organization-account or locator.region.cloud. Host names may omit the cloud if it is AWS.
func snowflakeAccount(host string) string {
	host = strings.TrimSuffix(strings.TrimSuffix(host, ".snowflakecomputing.com"), ".privatelink")
	_, region, _ := strings.Cut(host, ".")
	if strings.Count(region, "-") == 2 && !strings.Contains(region, ".") {
		return host + ".aws"
	}
	return host
}
