package cli

import (
	"fmt"
	"slices"
	"strings"

	"evidence/internal/attempt"
)

var outcomes = []attempt.Outcome{attempt.Passed, attempt.Failed, attempt.Skipped, attempt.Interrupted, attempt.Unknown}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value *T
	words []T
}

func oneOf[T ~string](value *T, words ...T) choice[T] { return choice[T]{value, words} }

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "word" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, T(word)) {
		return fmt.Errorf("use one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(c.words), "[]"), " ", ", "))
	}
	*c.value = T(word)
	return nil
}
