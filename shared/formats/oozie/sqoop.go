package oozie

import (
	"cmp"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/sql"
)

// A sqoopCommand is the tool that a Sqoop action runs, with its options.
type sqoopCommand struct {
	*action
	tool    string
	options map[string]value
}

var sqoopTools = []string{"import", "import-all-tables", "export", "merge", "eval"}

// sqoop declares what a Sqoop action moves between a database and Hadoop.
func (a *action) sqoop() {
	c := a.sqoopCommand()
	hops := len(a.job.hops)
	switch c.tool {
	case "import", "import-all-tables":
		c.importRows()
	case "export":
		c.exportRows()
	case "merge":
		c.declare(slices.Concat(c.pathPort(input, "new-data"), c.pathPort(input, "onto"), c.pathPort(output, "target-dir")))
		return
	case "eval":
		c.evaluate()
		return
	}
	if len(a.job.hops) == hops {
		a.declare(a.ports())
	}
}

func (a *action) sqoopCommand() sqoopCommand {
	var words []value
	command := a.body.child("command")
	if command != nil {
		words = a.expand(command.text, command.position).split(" \t\n")
	}
	for _, e := range a.body.all("arg") {
		words = append(words, a.expand(e.text, e.position))
	}
	c := sqoopCommand{action: a, options: map[string]value{}}
	for i, word := range words {
		name, v, assigns := word.cut("=")
		switch {
		case c.tool == "" && slices.Contains(sqoopTools, word.text):
			c.tool = word.text
		case !strings.HasPrefix(word.text, "-"):
		case assigns:
			c.options[strings.TrimLeft(name.text, "-")] = v
		case i+1 < len(words) && !strings.HasPrefix(words[i+1].text, "-"):
			c.options[strings.TrimLeft(word.text, "-")] = unquoted(words[i+1])
		default:
			c.options[strings.TrimLeft(word.text, "-")] = value{}
		}
	}
	return c
}

// unquoted removes the quotes that were meant for a shell.
func unquoted(v value) value {
	last := len(v.text) - 1
	if last > 0 && v.text[0] == v.text[last] && strings.ContainsRune(`'"`, rune(v.text[0])) {
		return v.part(v.text[1:last])
	}
	return v
}

func (c sqoopCommand) has(option string) bool {
	_, ok := c.options[option]
	return ok
}

// first returns the value of the first of some options that has one.
func (c sqoopCommand) first(options ...string) value {
	for _, option := range options {
		v := c.options[option]
		if !v.absent() {
			return v
		}
	}
	return value{}
}

func (c sqoopCommand) pathPort(side direction, option string) []port {
	return c.port(side, option, setting{property: property{position: c.position}, value: c.options[option]})
}

// database says where the action's SQL runs. A connection that is not known is named as a path would be.
func (c sqoopCommand) database() sql.Options {
	connection := c.options["connect"]
	if !connection.known() {
		return sql.Options{Database: c.locate(connection).dataset}
	}
	return sql.Options{Database: connection.text}
}

// table returns the name of the database's table, with the schema that some connectors take apart.
func (c sqoopCommand) table() value {
	schema := c.options["schema"]
	if !schema.absent() && !c.options["table"].absent() {
		return schema.plus(value{text: "."}).plus(c.options["table"])
	}
	return c.options["table"]
}

// hiveTable returns the dataset of the Hive table that the options name, or else of the one that has another name.
func (c sqoopCommand) hiveTable(otherwise string) string {
	name := cmp.Or(c.first("hcatalog-table", "hive-table").text, otherwise[strings.LastIndexByte(otherwise, '.')+1:])
	database := c.first("hcatalog-database", "hive-database")
	if !database.absent() && !strings.Contains(name, ".") {
		name = database.text + "." + name
	}
	return naming.Table(c.hiveDatabase(), "", "", name)
}

func (c sqoopCommand) importRows() {
	query, table := c.first("query", "e"), c.table()
	w := new(sql.Write)
	switch {
	case c.options["connect"].absent():
		return
	case !query.absent():
		result := c.analyze(query, c.database(), c.position)
		if result == nil || result.Query == nil {
			return
		}
		w = result.Query
	case c.tool == "import-all-tables":
		table = value{text: "*"}
		w.Sources = []sql.Source{{Dataset: naming.Join("", naming.Table(c.database().Database, "", "", table.text))}}
	case !table.absent():
		w = copyOf(c.database().Dataset(table.text), c.options["columns"])
	default:
		return
	}
	directory := c.directory(table)
	switch {
	case c.has("hive-import") || c.has("hcatalog-table"):
		w.Target = c.hiveTable(table.text)
	case c.has("hbase-table"):
		w.Target, w.Columns = "hbase:///"+c.options["hbase-table"].text, nil
	case !directory.absent():
		w.Target, w.Columns = c.locate(directory).dataset, nil
	default:
		return
	}
	c.declareCopy(w)
}

// directory returns where an import puts its files: by default below the user's folder, under the table's name.
func (c sqoopCommand) directory(table value) value {
	warehouse := c.options["warehouse-dir"]
	switch {
	case c.has("target-dir"):
		return c.options["target-dir"]
	case table.text == "*":
		return warehouse
	case warehouse.absent():
		return c.options["table"]
	}
	return setting{value: warehouse}.below(c.options["table"]).value
}

func (c sqoopCommand) exportRows() {
	var w *sql.Write
	directory := c.options["export-dir"]
	switch {
	case c.options["connect"].absent() || c.table().absent():
		return
	case c.has("hcatalog-table"):
		w = copyOf(c.hiveTable(""), c.options["columns"])
	case !directory.absent():
		w = &sql.Write{Sources: []sql.Source{{Dataset: c.locate(directory).dataset}}}
	default:
		return
	}
	w.Target = c.database().Dataset(c.table().text)
	c.declareCopy(w)
}

// copyOf is the write that takes some columns of a table, or else all, by their names.
func copyOf(dataset string, columns value) *sql.Write {
	w := &sql.Write{Sources: []sql.Source{{Dataset: dataset}}}
	names := []value{{text: sql.Star}}
	if !columns.absent() && columns.known() {
		names = columns.split(",")
	}
	for _, name := range names {
		w.Columns = append(w.Columns, sql.Column{Name: name.text, Inputs: []sql.Input{{Column: name.text}}})
	}
	return w
}

// declareCopy adds the hop of an import or export. Files keep no names of columns, so with them it is between whole datasets.
func (c sqoopCommand) declareCopy(w *sql.Write) {
	var all value
	for _, option := range []string{
		"connect", "schema", "table", "query", "e", "target-dir", "warehouse-dir", "export-dir",
		"hive-database", "hive-table", "hcatalog-database", "hcatalog-table",
	} {
		all.symbols = merged(all.symbols, c.options[option].symbols)
	}
	if w.Columns == nil {
		w.Indirect = nil
		for i := range w.Sources {
			w.Sources[i].MatchedOn = nil
		}
	}
	c.declareWrite(w, all)
}

func (c sqoopCommand) evaluate() {
	query := c.first("query", "e")
	result := c.analyze(query, c.database(), c.position)
	if result != nil {
		for _, w := range result.Writes {
			if len(w.Sources) > 0 {
				c.declareWrite(&w, query)
			}
		}
	}
}
