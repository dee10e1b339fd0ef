package play

import (
	"testing"

	"evidence/internal/referee/flow"
	"evidence/internal/testkit"
)

func TestRequestsToOneAddressAreToldApartByWhatTheySend(t *testing.T) {
	const address = "http://shop.test/graphql"
	served := newMocks([]flow.Mock{
		{URL: address, Sent: `{"op":"user"}`, Body: "Ann"},
		{URL: address, Sent: `{"op":"cart","at":*}`, Body: "empty"},
		{URL: address, Sent: `{"op":"cart","at":*}`, Body: "full"},
	})
	var got []string
	for _, sent := range []string{`{"op":"cart","at":1}`, `{"op":"cart","at":2}`, `{"op":"cart","at":3}`, `{"op":"user","new":true}`} {
		got = append(got, served.next("POST", address, sent).Body)
	}
	testkit.Equal(t, "the answers", got, []string{"empty", "full", "full", "Ann"})
}
