// Package docs holds the part of the manual that the commands can print.
package docs

import _ "embed"

// Schema is the JSON Schema of a protocol's YAML file.
//
//go:embed protocol.schema.json
var Schema []byte
