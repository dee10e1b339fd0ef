package retention

import "time"

// Lane is an ended lane whose folder is due to go.
type Lane struct {
	ID      string    `json:"id"`
	Project string    `json:"project,omitempty"`
	Expires time.Time `json:"expires"`
	Reason  string    `json:"reason"`
}
