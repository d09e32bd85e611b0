package oozie_test

import (
	"strings"
	"testing"
)

func TestPortsInEveryNotation(t *testing.T) {
	const generated = "${wf:actionData('generate')['org.example.Person']}"
	for name, c := range map[string]struct{ xml, want string }{
		"prefixed": {pig("a", "input_document=/d", "output_person=/p", "threshold=3"), "a: document=/d > person=/p"},
		"bare":     {pig("a", "input=/d", "output=/p"), "a: input=/d > output=/p"},
		"capitals": {action("a", "hive", each("param", "INPUT=/d", "OUTPUT=/p")), "a: input=/d > output=/p"},
		"properties": {action("a", "shell", configuration("input_text=/t", "schema_input_text=x.DocumentText", "output=/o")),
			"a: text=/t:x.DocumentText > output=/o"},
		"schemas beside ports": {pig("a", "input_metadata=/m", "schema_input_metadata=x.Metadata", "input_person=/p", "schema_input_person=x.Person", "output=/o", "schema_output=x.Out"),
			"a: metadata=/m:x.Metadata person=/p:x.Person > output=/o:x.Out"},
		"one schema for all": {pig("a", "input_a=/a", "input_b=/b", "schema_input_b=x.B", "output=/o", "schema=x.All"), "a: a=/a:x.All b=/b:x.B > output=/o:x.All"},
		"generated schema":   {pig("a", "input=/d", "schema_input="+generated, "output=/p"), "a: input=/d:org.example.Person > output=/p"},
		"java":               {action("a", "java", each("arg", "org.example.Job", "-Idocument=/d", "-Odocument=/o", "-Pscript=/s.sql")), "a: document=/d > document=/o"},
		"named root":         {pig("a", "output_person_root=/X", "person_output_name_age=Y"), "a: > person_age=/X/Y"},
		"plain root":         {pig("a", "output_root=/r", "output_name_meta=m", "output_name_fault=f"), "a: > meta=/r/m fault=/r/f"},
		"no paths":           {pig("a", "input_objectstore_resultset_pagesize=100", "input_format=avro", "input_id=$UNDEFINED$", "input_x=", "output=/o"), "a: > output=/o"},
		"old map-reduce":     {action("a", "map-reduce", configuration("mapred.input.dir=/a, /b/{x,y}", "mapred.output.dir=/o")), "a: input=/a input=/b/{x,y} > output=/o"},
		"multiple outputs": {action("a", "map-reduce", configuration("mapreduce.input.fileinputformat.inputdir=/i", "mapreduce.output.fileoutputformat.outputdir=/o",
			"avro.mapreduce.multipleoutputs=pdf html", "avro.mapreduce.multipleoutputs.namedOutput.pdf.keyschema="+generated),
			each("file", "/db/people.db#local.db", "scripts/map.py#map.py", "/lib/udf.jar", "${wf:appPath()}/stop.txt")),
			"a: input=/i local.db=/db/people.db > pdf=/o/pdf:org.example.Person html=/o/html"},
		"spark": {action("a", "spark", each("arg", "-inputMetadata=/m", "-inputMatched = /c", "--input-extra", "/e", "-output = /o", "-partitions=4")),
			"a: metadata=/m matched=/c extra=/e > output=/o"},
		"distcp": {action("a", "distcp", each("arg", "-Dx=y", "-m", "10", "-log", "/logs", "-update", "/a", "s3a://b/k", "/t")), "a: source=/a source=s3://b/k > target=/t"},
		"moves": {action("a", "fs", `<delete path="/x"/><move source="/a" target="/b"/><move source="/c" target="/d"/>`),
			"a: source=/a > target=/b\na: source=/c > target=/d"},
		"own namespace": {`<action name="a"><s:spark xmlns:s="uri:oozie:spark-action:1.0"><s:arg>-output=/o</s:arg></s:spark></action>`, "a: > output=/o"},
		"parameters":    {parameters("input_text=/t", "schema_input_text=x.Text", "output=/o", "input_pagesize=10"), ": text=/t:x.Text > output=/o"},
		"parameters lend schemas": {parameters("input=/t", "output=/o", "schema=x.Text") + pig("a", "input=${input}", "output=${output}"),
			"a: input=/t:x.Text > output=/o:x.Text"},
		"every branch": {`<decision name="d"><switch><case to="a">${false}</case><default to="b"/></switch></decision>` + pig("a", "output=/a") + pig("b", "output=/b"),
			"a: > output=/a\nb: > output=/b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := read(t, single(c.xml))
			declares(t, p, strings.Split(c.want, "\n")...)
			finds(t, p, "not-understood")
		})
	}
}

func TestWhatIsNotUnderstoodIsReportedAndLeftOut(t *testing.T) {
	p := read(t, single(
		action("unnamed", "spark", each("arg", "/in", "/out")),
		action("irregular", "spark", each("arg", "-fullDocumentPath = /docs", "-inputTableName=${table}", "-output=/o")),
		action("foreign", "sqoop", each("command", "import --target-dir /x")),
		action("typos", "pig", each("param", "outpt_person=/p", "output=/q")),
		action("split", "java", each("arg", "-Odocument")),
	))
	declares(t, p, "irregular: > output=/o", "typos: > output=/q")
	const file = "app/workflow.xml:"
	finds(t, p, "not-understood",
		file+"2: warning: /in in unnamed may name data", file+"2: warning: /out in unnamed", file+"2: warning: no output port was found in the spark action",
		file+"3: warning: -fullDocumentPath in", file+"3: warning: -inputTableName in",
		file+"4: warning: no output port was found in the sqoop action", file+"5: warning: outpt_person in", file+"6: warning: -Odocument in")
}

func TestSpecialKinds(t *testing.T) {
	p := read(t, files{
		"a/workflow.xml": workflow("a", pig("skip-match", "output=/1"), pig("transformers_x", "output=/2"), pig("transformer_y", "output=/3"),
			pig("person_collapser", "output=/4"), pig("all_union", "output=/5"), pig("reunion", "output=/6"), call("both_union", "${wf:appPath()}/b")),
		"a/b/workflow.xml": workflow("b", pig("inner", "output=/7")),
	})
	var kinds []string
	for _, tx := range transactions(t, p) {
		kinds = append(kinds, tx.Kind)
	}
	got := strings.Join(kinds, ",")
	if got != "skip,transformer,transformer,collapser,union,,union" {
		t.Errorf("the kinds are %s", got)
	}
}

func TestBarePathsAreOnTheNameNode(t *testing.T) {
	xml := single(pig("a", "input_a=${nameNode}/a", "input_b=/a/", "input_c=hdfs:///a", "input_d=file:///a", "output=out"))
	declares(t, read(t, xml, "nameNode=hdfs://nn:8020/", "user.name=etl"),
		"a: a=hdfs://nn:8020/a b=hdfs://nn:8020/a c=hdfs://nn:8020/a d=file:///a > output=hdfs://nn:8020/user/etl/out")
	declares(t, read(t, xml), "a: a=/a b=/a c=/a d=file:///a > output=@app/user/${wf:user()}/out")
	declares(t, read(t, single("<global><name-node>hdfs://g:9000</name-node></global>", pig("a", "output=/a"),
		action("b", "pig", each("name-node", "hdfs://own:9000"), each("param", "output=/a")))),
		"a: > output=hdfs://g:9000/a", "b: > output=hdfs://own:9000/a")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := workflow("app", pig("a", "\n input = ${dir}/é \n", "<![CDATA[output=/o]]>"))
	utf16 := "\xff\xfe"
	for _, r := range `<?xml version="1.0" encoding="UTF-16"?>` + text {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, fs := range map[string]files{
		"BOM and CRLF": {"workflow.xml": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "job.properties": "\ufeff# c\r\n\r\ndir : /ü \r\n"},
		"quotes":       {"workflow.xml": text, "job.properties": `dir="/ü"`},
		"Latin-1":      {"workflow.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(text, "é", "\xe9"), "job.properties": "dir=/\xfc"},
		"UTF-16":       {"flow.XML": utf16, "job.properties": "dir /\\\n  \\u00fc", "pom.xml": "<project/>"},
	} {
		t.Run(name, func(t *testing.T) { declares(t, read(t, fs), "a: input=/ü/é > output=/o") })
	}
}
