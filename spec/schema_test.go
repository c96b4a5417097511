package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

const schemaPath = "../docs/protocol.schema.json"

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSchemaAndReferenceHaveTheLoadersKeys(t *testing.T) {
	type object struct {
		Properties  map[string]struct{ Enum []any }
		Definitions map[string]object
	}
	var schema object
	if err := json.Unmarshal(mustRead(t, schemaPath), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Definitions["file"] = schema
	reference := string(mustRead(t, "../docs/yaml.md"))
	documented := func(name, after string) {
		if !strings.Contains(reference, "`"+name+after) {
			t.Errorf("the reference leaves out %s", name)
		}
	}
	for name, keys := range map[string][]string{
		"file": fileKeys, "parameter": parameterKeys, "template": templateKeys, "rule": ruleKeys,
		"action": actionKeys, "send": sendKeys, "entry": entryKeys, "property": propertyKeys,
		"monitor": monitorKeys, "monitorRule": monitorRuleKeys, "specification": specificationKeys,
	} {
		var want []string
		for _, key := range keys {
			want = append(want, key, strings.Replace(key, "pipe", "channel", 1))
			documented(key, "`")
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(schema.Definitions[name].Properties)); !slices.Equal(got, slices.Compact(want)) {
			t.Errorf("the schema's %s has the keys %v, and the loader's %v", name, got, keys)
		}
	}
	if on := schema.Definitions["rule"].Properties["on"].Enum; !slices.EqualFunc(on[:len(on)-1], triggers, func(a any, b string) bool { return a == b }) {
		t.Errorf("the schema's on takes %v, and the loader's %v", on, triggers)
	}
	for name := range facts {
		documented(name, "`")
	}
	for name := range new(file).actions(nil) {
		documented(name, "(")
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(text string, valid bool) {
		t.Helper()
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, loadErr := Load("f.yml", []byte(text))
		if schemaErr := schema.Validate(document); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("valid is %v, but the schema says %v and the loader %v, of\n%s", valid, schemaErr, loadErr, text)
		}
	}
	examples, _ := filepath.Glob("../examples/*.yml")
	fixtures, _ := filepath.Glob("testdata/*.yml")
	if len(examples) < 7 || len(fixtures) == 0 {
		t.Fatalf("found only %v and %v", examples, fixtures)
	}
	for _, path := range append(examples, fixtures...) {
		expect(string(mustRead(t, path)), true)
	}
	good := string(mustRead(t, "../examples/pingpong.yml"))
	for old, mistake := range map[string]string{
		"matrix:": "nodes:", "one_shot: true": "one_shot: 3", "in_pipes:": "inpipes:", "pipe: incoming": "on: tuesday",
		"always:": "never:", "    template: umpire\n": "", "default: 4, ": "", "            pipe: outgoing\n": "",
	} {
		expect(strings.Replace(good, old, mistake, 1), false)
	}
}

// shapeMistake matches the loader's errors about the shape of the YAML, which are those that a schema can find too.
var shapeMistake = regexp.MustCompile(`this is (a list|a mapping|a single value|empty)|YAML reads it as|unknown key|is missing here|needs the key template|send needs the key|a property (has|needs)|must have 1 to|one_shot is|cannot be on|reads version|linearizable takes|must be a whole number`)

// Each value of some files is in turn replaced by one of every shape.
func TestSchemaAndLoaderAcceptTheSameShapes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	shapes := []any{nil, "", "x", 1, true, []any{}, []any{nil}, []any{"x"}, []any{[]any{}}, map[string]any{}, map[string]any{"x": 1}}
	var document any
	if err := yaml.Unmarshal(mustRead(t, "testdata/every-key.yml"), &document); err != nil {
		t.Fatal(err)
	}
	eachPlace(document, "", func(where string, set func(any)) {
		for _, shape := range shapes {
			set(shape)
			text, _ := json.Marshal(document)
			_, loadErr := Load("f.yml", text)
			accepted := schema.Validate(document) == nil
			first, _, _ := strings.Cut(fmt.Sprint(loadErr), "\n")
			if loadErr == nil && !accepted || accepted && shapeMistake.MatchString(first) {
				t.Errorf("with %s as %#v, the schema accepts it: %v; the loader says %s", where, shape, accepted, first)
			}
		}
	})
}

// eachPlace lets visit replace each value within a document, and then puts it back.
func eachPlace(document any, path string, visit func(where string, set func(any))) {
	try := func(where string, old any, set func(any)) {
		visit(where, set)
		set(old)
		eachPlace(old, where, visit)
	}
	switch v := document.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			try(path+"/"+key, v[key], func(value any) { v[key] = value })
		}
	case []any:
		for i := range v {
			try(path+"/-", v[i], func(value any) { v[i] = value })
		}
	}
}

func TestTheTutorialShowsItsExample(t *testing.T) {
	_, example, _ := strings.Cut(string(mustRead(t, "../examples/tickets.yml")), "\n") // less the line for editors
	if !strings.Contains(string(mustRead(t, "../docs/tutorial-yaml.md")), "```yaml\n"+example+"```") {
		t.Error("the tutorial's listing differs from examples/tickets.yml")
	}
}
