package wrap

import (
	"fmt"
	"reflect"

	"dq/internal/codec"
	"dq/internal/engine"
	"dq/model"
)

// abilitiesOf returns what an object can do. It refuses what wrapping would silently leave out.
func abilitiesOf[M any](object model.Host[M]) (able model.Ability, err error) {
	v := reflect.ValueOf(object)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return 0, fmt.Errorf("a host must be a pointer to its state, not %T", object)
	}
	if err := engine.CheckMethods[model.Ctx[M], model.Steps[M]](object); err != nil {
		return 0, err
	}
	switch object.(type) {
	case model.Poller, model.Gate, model.Canonicalizer:
		return 0, fmt.Errorf("%T cannot be wrapped with a method Blocks, Ready or Canonical; if an embedded field gives it one, name the field", object)
	}
	if name := durableField(v.Type().Elem()); name != "" {
		return 0, fmt.Errorf("%T is wrapped, so the tag on its field %s has no effect; give it the methods of a model.Keeper", object, name)
	}
	if _, ok := object.(model.Locker[M]); ok {
		able |= model.Locks
	}
	if _, ok := object.(model.Stepper[M]); ok {
		able |= model.TakesSteps
	}
	if _, ok := object.(model.Timed[M]); ok {
		able |= model.SetsTimers
	}
	if r, ok := object.(model.Restricted); ok {
		able = (able | model.OneTimer) & r.Abilities()
	}
	return able, nil
}

func durableField(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return ""
	}
	for f := range t.Fields() {
		if codec.Durable(f) || durableField(f.Type) != "" {
			return f.Name
		}
	}
	return ""
}
