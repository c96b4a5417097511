package script

import (
	"maps"
	"slices"

	"go.starlark.net/syntax"
)

// A function is one that the file defines.
type function struct {
	parameters, slots, size int
	body                    block
}

// Define compiles def statements, and adds their functions to this scope and its later copies.
// A function hides an action of the same name.
func (s *Scope) Define(source *Source) {
	inherited := s.functions
	s.functions = map[string]*function{}
	statements := source.statements()
	s.Uses.Functions = append(s.Uses.Functions, Code{source, statements})
	for _, statement := range statements {
		def, ok := statement.(*syntax.DefStmt)
		if !ok {
			s.compiler(source).siteOf(statement).Failf("only def can stand here; put constants under parameters")
		}
		if name := nameOf(def.Name); builtins[name].run != nil || s.functions[name] != nil || inherited[name] != nil {
			(&Site{source, def.Name.NamePos}).Failf("there is already a function %s", name)
		}
		s.functions[nameOf(def.Name)] = &function{parameters: len(def.Params)}
	}
	maps.Copy(s.functions, inherited)
	for _, statement := range statements {
		def, c := statement.(*syntax.DefStmt), s.compiler(source)
		for i, parameter := range def.Params {
			id, ok := parameter.(*syntax.Ident)
			if ok && id.Name == "self" {
				c.siteOf(parameter).Failf("leave self out; a template's functions see it anyway")
			}
			if !ok || c.declare(id).slot != i {
				c.siteOf(parameter).Failf("parameters must be different plain names, with no defaults")
			}
			c.declare(id).unread = nil
		}
		fn := s.functions[nameOf(def.Name)]
		fn.body = c.body(def.Body)
		fn.slots, fn.size = c.slots, c.size
	}
}

// Callables lists the names of all that code can call.
func (s *Scope) Callables() []string {
	return slices.Concat(namesOf(s.functions), namesOf(s.Actions), namesOf(builtins))
}
