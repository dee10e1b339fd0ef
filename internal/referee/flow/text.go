package flow

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// unbalanced reports the mistakes that a regular expression has in any dialect.
func (t Text) unbalanced() error {
	_, err := syntax.Parse(t.Source, syntax.Perl)
	parsing, ok := errors.AsType[*syntax.Error](err)
	if ok && slices.Contains([]syntax.ErrorCode{syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingRepeatArgument, syntax.ErrTrailingBackslash}, parsing.Code) {
		return err
	}
	return nil
}

// Wildcards turns an address with * in it into a regular expression for the whole address.
func Wildcards(address string) Text {
	if !strings.Contains(address, "*") {
		return Text{Source: address}
	}
	return Text{Source: "^" + strings.ReplaceAll(regexp.QuoteMeta(address), `\*`, ".*") + "$", IsPattern: true}
}
