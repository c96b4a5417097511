//go:build long

package family

import (
	"testing"

	"dq/protocols/central"
	"dq/protocols/maekawa"
	"dq/protocols/raymond"
	"dq/protocols/ricart"
	"dq/protocols/suzuki"
)

func TestLargerGraphsHold(t *testing.T) {
	for _, tr := range []trial{
		{protocol: ricart.Protocol, hosts: 4},
		{protocol: ricart.Protocol, hosts: 3, requests: []int{2}, set: "k=2"},
		{protocol: maekawa.Protocol, hosts: 4, requests: []int{2, 1, 1, 1}},
		{protocol: maekawa.Protocol, hosts: 4, set: "quorum=grid"},
		{protocol: suzuki.Protocol, hosts: 4, requests: []int{2, 2, 1, 1}},
		{protocol: raymond.Protocol, hosts: 7},
		{protocol: central.Protocol, hosts: 7},
	} {
		tr.expect(t, holds)
	}
}
