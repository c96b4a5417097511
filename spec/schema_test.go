package spec

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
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
	judge := func(text string, valid bool) {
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
		judge(string(mustRead(t, path)), true)
	}
	good := string(mustRead(t, "../examples/pingpong.yml"))
	for old, mistake := range map[string]string{
		"matrix:": "nodes:", "one_shot: true": "one_shot: 3", "in_pipes:": "inpipes:", "pipe: incoming": "on: tuesday",
		"always:": "never:", "    template: umpire\n": "", "default: 4, ": "", "            pipe: outgoing\n": "",
	} {
		judge(strings.Replace(good, old, mistake, 1), false)
	}
}

func TestTheTutorialShowsItsExample(t *testing.T) {
	_, example, _ := strings.Cut(string(mustRead(t, "../examples/tickets.yml")), "\n") // less the line for editors
	if !strings.Contains(string(mustRead(t, "../docs/tutorial-yaml.md")), "```yaml\n"+example+"```") {
		t.Error("the tutorial's listing differs from examples/tickets.yml")
	}
}
