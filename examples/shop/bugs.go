package shop

import (
	"fmt"
	"slices"
	"strings"
)

// Bug is a fault that can be switched on.
type Bug string

// The shop's bugs.
const (
	// TextSort compares prices as text, so $120.00 comes before $24.00.
	TextSort Bug = "text-sort"
	// StaleScroll repeats products, on one path only: open a category, sort by price, scroll, go back, scroll again.
	StaleScroll Bug = "stale-scroll"
	// WrongTotal leaves quantities out of the cart's total.
	WrongTotal Bug = "wrong-total"
	// Checkout502 makes POST /api/checkout answer 502, which the page reports on its console.
	Checkout502 Bug = "checkout-502"
	// Outage answers every request with a gateway's 503 page.
	Outage Bug = "outage"
)

// Bugs lists them all.
var Bugs = []Bug{TextSort, StaleScroll, WrongTotal, Checkout502, Outage}

// BugNames spells out Bugs for help and errors.
func BugNames() string {
	names := make([]string, len(Bugs))
	for i, bug := range Bugs {
		names[i] = string(bug)
	}
	return strings.Join(names, ", ")
}

// ParseBugs turns names into bugs.
func ParseBugs(names []string) ([]Bug, error) {
	var bugs []Bug
	for _, name := range names {
		bug := Bug(strings.TrimSpace(name))
		if !slices.Contains(Bugs, bug) {
			return nil, fmt.Errorf("the shop has no bug called %q", name)
		}
		bugs = append(bugs, bug)
	}
	return bugs, nil
}

// SetBugs replaces the bugs of a running shop, as a deployment would.
func (s *Shop) SetBugs(bugs ...Bug) { s.bugs.Store(&bugs) }

func (s *Shop) has(bug Bug) bool { return slices.Contains(*s.bugs.Load(), bug) }
