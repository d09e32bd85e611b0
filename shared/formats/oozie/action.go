package oozie

import (
	"path"
	"slices"
	"strings"
	"time"
)

// An action is a node of a workflow, within one scope. One without a body stands for the submitted workflow.
type action struct {
	*scope
	position
	name string
	// body is the element that tells the type, such as <pig>.
	body     *element
	nameNode value
	// script is nil unless the action's lineage is read from a file of its own.
	script *scriptFile
}

type scriptFile struct {
	version  string
	modified time.Time
}

func (s *scope) newAction(e *element) *action {
	a := &action{scope: s, position: e.position, name: s.expand(e.attribute("name"), e.position).text, body: &element{name: "empty"}}
	i := slices.IndexFunc(e.children, func(c *element) bool { return c.name != "ok" && c.name != "error" && c.name != "info" })
	if i >= 0 {
		a.body = e.children[i]
	}
	a.nameNode = s.findNameNode(a.body)
	return a
}

// configuration expands properties. Of two with one name, the later stays.
func (a *action) configuration(list Properties) (settings []setting) {
	seen := map[string]bool{}
	for _, p := range slices.Backward(list) {
		p.name = a.expand(p.name, p.position).text
		if !seen[p.name] {
			settings = append(settings, setting{property: p, value: a.expand(p.raw, p.position)})
			seen[p.name] = true
		}
	}
	slices.Reverse(settings)
	return settings
}

// properties returns the action's Hadoop configuration, weakest first.
func (a *action) properties() (list Properties) {
	for _, holder := range []*element{a.workflow.global, a.body} {
		for _, e := range holder.all("job-xml") {
			name := strings.TrimPrefix(a.expand(e.text, e.position).text, a.appPath.text+"/")
			file := a.workflow.beside(name)
			if exists(file) {
				list = append(list, a.job.loadFile(file)...)
			} else if a.body.name == "map-reduce" {
				a.job.add(notUnderstood, e.position, "the configuration %s was not found beside the workflow", e.text)
			}
		}
		list = append(list, holder.child("configuration").properties()...)
	}
	return list
}

// arguments reads name=value, and `-name value` across two elements. Other arguments have no name.
func (a *action) arguments() (settings []setting) {
	elements := a.body.all("param", "arg", "argument", "args", "env-var")
	for i := 0; i < len(elements); i++ {
		e := elements[i]
		s := setting{property: property{position: e.position, raw: e.text}, value: a.expand(e.text, e.position), argument: true}
		name, v, assigns := s.value.cut("=")
		switch {
		case assigns && !strings.ContainsAny(name.text, "/ \t\n"):
			s.name, s.value = name.text, v
		case strings.HasPrefix(s.value.text, "-") && i+1 < len(elements):
			next := elements[i+1]
			_, _, named := portName(s.value.text)
			if named && !strings.HasPrefix(next.text, "-") {
				s.name, s.raw, s.value = s.value.text, next.text, a.expand(next.text, next.position)
				i++
			}
		}
		settings = append(settings, s)
	}
	return settings
}

// ports finds the ports of an action that runs a program.
func (a *action) ports() []port {
	n := node{action: a, settings: a.configuration(a.properties())}
	var ports []port
	if a.body.name == "distcp" {
		ports = a.copyPorts()
	} else {
		n.settings = append(n.settings, a.arguments()...)
		ports = n.conventionalPorts()
	}
	if a.body.name == "map-reduce" {
		ports = append(ports, n.hadoopPorts(ports)...)
	}
	n.checkLayout(ports)
	n.checkPrepare(ports)
	return ports
}

// declare adds the hop of an action, or says why there is none.
func (a *action) declare(ports []port) {
	a.job.ports = append(a.job.ports, ports...)
	a.hop(ports)
	// Many Java actions only compute a property for later ones.
	movesNoData := len(ports) == 0 && (a.body.name == "java" || a.body.name == "email")
	if on(output, ports) == nil && !movesNoData {
		a.job.add(notUnderstood, a.position, "no output port was found in the %s action %s, so it has no lineage", a.body.name, a.name)
	}
}

// move declares each <move> of a file system action on its own.
func (a *action) move() {
	for _, e := range a.body.all("move") {
		var ports []port
		for side, name := range [...]string{input: "source", output: "target"} {
			p := property{position: e.position, raw: e.attribute(name)}
			ports = append(ports, a.port(direction(side), name, setting{property: p, value: a.expand(p.raw, p.position)})...)
		}
		a.declare(ports)
	}
}

// copyOptions counts the values that follow the options of DistCp.
var copyOptions = map[string]int{
	"-D": 1, "-conf": 1, "-fs": 1, "-jt": 1, "-libjars": 1, "-files": 1, "-archives": 1,
	"-m": 1, "-log": 1, "-f": 1, "-tmp": 1, "-filters": 1, "-strategy": 1, "-bandwidth": 1, "-filelimit": 1, "-sizelimit": 1,
	"-mapredSslConf": 1, "-numListstatusThreads": 1, "-blocksperchunk": 1, "-copybuffersize": 1, "-xtrack": 1, "-diff": 2, "-rdiff": 2,
}

func (a *action) copyPorts() (ports []port) {
	var paths []setting
	for args := a.body.all("arg"); len(args) > 0; args = args[1:] {
		e := args[0]
		v := a.expand(e.text, e.position)
		if v.text == "-f" {
			a.job.add(notUnderstood, e.position, "the sources of %s are listed in a file, which is not read", a.name)
		}
		if strings.HasPrefix(v.text, "-") {
			args = args[min(copyOptions[v.text], len(args)-1):]
		} else {
			paths = append(paths, setting{property: property{position: e.position, raw: e.text}, value: v})
		}
	}
	for i, s := range paths {
		if i < len(paths)-1 {
			ports = append(ports, a.port(input, "source", s)...)
		} else {
			ports = append(ports, a.port(output, "target", s)...)
		}
	}
	return ports
}

// hadoopPorts returns the ports that a map-reduce action names in Hadoop's own properties, beyond the known ones.
func (n *node) hadoopPorts(known []port) (ports []port) {
	add := func(side direction, name string, s setting, schemaKeys ...string) {
		for _, p := range n.port(side, name, s) {
			if !slices.ContainsFunc(known, func(k port) bool { return k.side == side && p.holds(k.location) }) {
				p.schema = schemaName(n.find(schemaKeys...).value)
				ports = append(ports, p)
			}
		}
	}
	add(input, "input", n.find("mapreduce.input.fileinputformat.inputdir", "mapred.input.dir"),
		"schema_input", "schema", "avro.schema.input.key", "avro.input.schema", "input.schema.literal")

	const multiple = "avro.mapreduce.multipleoutputs"
	root := n.find("mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir")
	leaves := n.find(multiple).value.split(" \t\n,")
	for _, leaf := range leaves {
		add(output, leaf.text, root.below(leaf), "schema_output_"+leaf.text, "schema", multiple+".namedOutput."+leaf.text+".keyschema")
	}
	if leaves == nil {
		add(output, "output", root, "schema_output", "schema", "avro.schema.output.key", "avro.output.schema", "output.schema.literal")
	}

	for _, e := range n.body.all("file") {
		file, alias, _ := n.expand(e.text, e.position).cut("#")
		if (file.absolute() || file.open()) && !n.isCode(file) {
			if alias.text == "" {
				alias.text = path.Base(file.text)
			}
			add(input, alias.text, setting{property: property{position: e.position, raw: e.text}, value: file})
		}
	}
	return ports
}

var codeExtensions = []string{".jar", ".py", ".sh", ".pl", ".rb", ".so", ".sql", ".hql", ".pig", ".properties"}

// isCode tells the application's own files from data.
func (a *action) isCode(file value) bool {
	return within(file.text, a.appPath.text) || slices.Contains(codeExtensions, path.Ext(file.text))
}
