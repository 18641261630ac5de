package reference

import "reflect"

// Section is a heading of the reference, with its routes.
type Section struct {
	Title, Description string
	// Contract is set for a vendor's routes, and names the format of their jobs' webhooks.
	Contract string
	Routes   []Route
}

// Route describes one operation.
type Route struct {
	Method, Path, ID, Summary string
	Status                    int
	Access                    Access
	// Waits and Once say that it takes Prefer: wait and Idempotency-Key.
	Waits, Once bool

	// Query, Body and Answer are the types whose JSON fields it reads and writes.
	Query, Body, Answer reflect.Type
	// Form has the fields of a multipart body, where they are not those of Body.
	Form reflect.Type
	// Headers and AnswerHeaders are the headers of its own protocol.
	Headers, AnswerHeaders []Header
	// Sends and Gives name the media type of a body or an answer that is not JSON.
	Sends, Gives string
	// AnswerField is set where the answer is that field of the section's webhooks.
	AnswerField string
	// TooLarge is the type of a 413 that is more than a problem.
	TooLarge reflect.Type
}

// Header is a header of a request or an answer.
type Header struct {
	Name, Description string
	Optional          bool
}

// Access says who may call a route.
type Access int

// The kinds of access.
const (
	ByKey Access = iota
	ByKeyOrToken
	ByLease
	// ByLink is for a route whose address is the permission.
	ByLink
	ByAnyone
)

// Media types of bodies and answers.
const (
	AnyFile  = "application/octet-stream"
	FormData = "multipart/form-data"
	jsonType = "application/json"
)

// File is the type of a form's field that is a file.
type File struct{}

// ForAccount is the query of a route whose body cannot name the account.
type ForAccount struct {
	Account string `json:"account,omitempty" doc:"Required with an admin key."`
}
