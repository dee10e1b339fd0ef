package attempt

// CauseKind says whose fault a failure is.
type CauseKind string

// The kinds of cause.
const (
	CauseTest           CauseKind = "test"
	CauseInfrastructure CauseKind = "infrastructure"
	CauseUnknown        CauseKind = "unknown"
)

// Cause explains a failed attempt, with what decided it.
type Cause struct {
	Kind    CauseKind `json:"kind"`
	Reasons []string  `json:"reasons"`
	// Signature is equal for failures that are one problem.
	Signature string `json:"signature,omitempty"`
	// Step is the step that failed, or 0 where none did.
	Step int `json:"step,omitempty"`
	// FromStep is the step during which trouble with the infrastructure began. Earlier findings are not its doing.
	FromStep int            `json:"from_step,omitempty"`
	Requests []CauseRequest `json:"requests,omitempty"`
	// Errors are the console errors and uncaught exceptions that bear on the failure.
	Errors []string `json:"errors,omitempty"`
	// Picture names a file of the manifest.
	Picture string `json:"picture,omitempty"`
}

// CauseRequest is a request that bears on a failure. It has a status or a transport failure.
type CauseRequest struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Status  int    `json:"status,omitempty"`
	Failure string `json:"failure,omitempty"`
}
