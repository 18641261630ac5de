package reference

import "github.com/ringback-dev/ringback/internal/support/schemaset"

// These types are the parts of OpenAPI 3.1 that the document uses.

type schema = schemaset.Schema

type openAPI struct {
	Version    string              `json:"openapi"`
	Info       info                `json:"info"`
	Servers    []server            `json:"servers"`
	Tags       []tag               `json:"tags"`
	Paths      map[string]pathItem `json:"paths"`
	Webhooks   map[string]pathItem `json:"webhooks,omitempty"`
	Components components          `json:"components"`
}

type info struct {
	Title       string  `json:"title"`
	Version     string  `json:"version"`
	Description string  `json:"description"`
	License     license `json:"license"`
}

type license struct {
	Name       string `json:"name"`
	Identifier string `json:"identifier"`
}

type server struct {
	URL string `json:"url"`
}

type tag struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type components struct {
	Schemas         map[string]*schema        `json:"schemas"`
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
}

type securityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme,omitempty"`
	In          string `json:"in,omitempty"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

// pathItem has operations by their method, in lower case.
type pathItem map[string]operation

type operation struct {
	Route Route `json:"-"`

	ID          string              `json:"operationId"`
	Summary     string              `json:"summary"`
	Description string              `json:"description,omitempty"`
	Tags        []string            `json:"tags"`
	Security    []requirement       `json:"security"`
	Parameters  []parameter         `json:"parameters,omitempty"`
	Body        *requestBody        `json:"requestBody,omitzero"`
	Responses   map[string]response `json:"responses"`
}

// requirement has the name of a security scheme, or nothing if none is needed.
type requirement map[string][]string

type parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitzero"`
	Schema      *schema `json:"schema"`
}

type requestBody struct {
	Required bool    `json:"required,omitzero"`
	Content  content `json:"content"`
}

type response struct {
	Description string            `json:"description"`
	Headers     map[string]header `json:"headers,omitempty"`
	Content     content           `json:"content,omitempty"`
}

type header struct {
	Description string  `json:"description"`
	Schema      *schema `json:"schema"`
}

// content has a body by its media type.
type content map[string]media

type media struct {
	Schema   *schema             `json:"schema"`
	Encoding map[string]encoding `json:"encoding,omitempty"`
}

type encoding struct {
	ContentType string `json:"contentType"`
}
