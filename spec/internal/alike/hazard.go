package alike

import (
	"cmp"
	"math"
	"slices"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// A hazard is code that is an obstacle to some groups, if the classes turn out so.
type hazard struct {
	Obstacle
	weight weight
	groups func() Groups // asked once the classes are known
}

// The lightest hazard of a group is the one reported, since the others often follow from it.
type weight int

const (
	misuse      weight = iota // of a node's number
	plainNumber               // among node numbers
	doubt                     // about an order; only a property's is an obstacle
)

const dependsOnOrder = "depends on the order of their numbers"

func (a *analysis) site(n syntax.Node) *script.Site { return a.scope.source.At(n) }

// refuse ends the analysis, with no group alike.
func (a *analysis) refuse(n syntax.Node, does string) { panic(&Obstacle{a.site(n), does}) }

func (a *analysis) hazard(n syntax.Node, w weight, does string, groups func() Groups) {
	a.hazards = append(a.hazards, hazard{Obstacle{a.site(n), does}, w, groups})
}

// doubtWeight is the weight of a doubt in the code being read. The checker can test steps, but not properties.
func (a *analysis) doubtWeight() weight {
	if a.scope.template == nil {
		return plainNumber
	}
	return doubt
}

// compute notes arithmetic on a value.
func (a *analysis) compute(n syntax.Node, c *class) {
	a.hazard(n, misuse, "computes with their numbers", func() Groups { return c.root().groups })
}

// rank notes that values are compared by size. Sets are compared by inclusion, so keys do not count.
func (a *analysis) rank(n syntax.Node, c *class) {
	a.hazard(n, misuse, "orders their numbers", func() Groups { return traitsOf(a.reach(c, false)).groups })
	a.compare(n, c)
}

// compare notes that a value is compared whole, or used as a key.
func (a *analysis) compare(n syntax.Node, c *class) {
	a.hazard(n, misuse, dependsOnOrder, func() Groups { return a.within(c).order })
}

// keep notes that a value outlasts the step.
func (a *analysis) keep(n syntax.Node, c *class) {
	a.hazard(n, misuse, "keeps a list in the order of their numbers", func() Groups { return a.within(c).order })
}

// pick notes that a container's items are told apart by their positions.
func (a *analysis) pick(n syntax.Node, container *class) {
	a.hazard(n, misuse, "picks by position among them", func() Groups { return a.orderOf(container) })
}

// expose notes that all of a value goes where it cannot be renamed.
func (a *analysis) expose(n syntax.Node, c *class, does string) {
	a.hazard(n, misuse, does, func() Groups {
		all := a.within(c)
		return all.groups | all.order
	})
}

// truth notes that a value is tested, which tells 0 from other numbers.
func (a *analysis) truth(n syntax.Node, c *class) {
	zero, _ := a.meeting(0, 1)
	a.hazard(n, misuse, "tests a node's number for truth, which singles out node 0", func() Groups { return c.root().groups & zero })
}

// meeting returns the groups that have some, and all, of their numbers from low up to but not including high.
func (a *analysis) meeting(low, high int64) (some, all Groups) {
	for i, g := range a.program.Groups {
		if max(low, int64(g.Low)) < min(high, int64(g.High)) {
			some |= 1 << i
		}
		if low <= int64(g.Low) && int64(g.High) <= high {
			all |= 1 << i
		}
	}
	return some, all
}

// among is the class of each of the numbers from low up to but not including high.
// Taken together, they single out no node of a group that they cover.
func (a *analysis) among(n syntax.Node, k kinds, low, high int64) *class {
	some, all := a.meeting(low, high)
	c := &class{traits: traits{kinds: k, overlaps: some}}
	if some != all {
		a.hazard(n, plainNumber, "singles one out by its number", func() Groups { return c.root().groups & some &^ all })
	}
	return c
}

// computed is the class of a number that might be any.
func (a *analysis) computed(n syntax.Node, k kinds) *class {
	c := &class{traits: traits{kinds: k, overlaps: allGroups}}
	a.hazard(n, plainNumber, "mixes their numbers with other numbers", func() Groups {
		if c.is(intKind | floatKind) {
			return c.root().groups
		}
		return 0
	})
	return c
}

// boolean is the class of True and False, which equal 1 and 0.
func (a *analysis) boolean(n syntax.Node) *class {
	some, _ := a.meeting(0, 2)
	c := &class{traits: traits{kinds: boolKind, overlaps: some}}
	a.hazard(n, plainNumber, "mixes their numbers with True and False", func() Groups { return c.root().groups & some })
	return c
}

// split notes that a value is compared by size with a constant, so that those below limit differ from the rest.
func (a *analysis) split(n syntax.Node, c *class, limit int64) {
	some, all := a.meeting(math.MinInt64, limit)
	a.hazard(n, misuse, "orders their numbers", func() Groups { return c.root().groups & some &^ all })
}

// weighHazards fills in the obstacles and doubts, and returns the groups that are not alike.
func (a *analysis) weighHazards(result *Result) (unlike Groups) {
	slices.SortStableFunc(a.hazards, func(x, y hazard) int { return cmp.Compare(x.weight, y.weight) })
	for _, h := range a.hazards {
		groups := h.groups() &^ unlike
		if h.weight == doubt {
			result.Doubtful |= groups
			continue
		}
		unlike |= groups
		for i := range result.Obstacles {
			if groups&(1<<i) != 0 {
				result.Obstacles[i] = &h.Obstacle
			}
		}
	}
	return unlike
}
