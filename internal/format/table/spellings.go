package table

import (
	"strings"
	"unicode/utf8"
)

// Loose returns one form for the ways in which people type a word: with or without a full stop at its end, and
// in small letters, in capitals or with a capital first. Where case may carry the meaning, as in the symbols
// a and A or Co and CO and in the genotype AaBb, it is kept.
func Loose(word string) string {
	if len(word) > 1 {
		word = strings.TrimSuffix(word, ".")
	}
	lower := strings.ToLower(word)
	if lower == "no" || utf8.RuneCountInString(word) > 2 && isPlainlyCased(word) {
		return lower
	}
	return word
}

func isPlainlyCased(text string) bool {
	for word := range strings.FieldsSeq(text) {
		_, first := utf8.DecodeRuneInString(word)
		if rest := word[first:]; rest != strings.ToLower(rest) && word != strings.ToUpper(word) {
			return false
		}
	}
	return true
}

// MergeSpellings makes one word, the commonest, of those in a column that have the same [Loose] form.
// It leaves alone a column that --categories names, or in which case is seen to carry meaning.
func (t *Table) MergeSpellings(c *Column) {
	if c.Categorical || caseMatters(c.Words) {
		return
	}
	counts := make([]int, len(c.Words))
	for _, code := range c.codes {
		if code >= 0 {
			counts[code]++
		}
	}
	var kept []int // for each new code, the former code of its commonest spelling
	places, codes := map[string]int32{}, make([]int32, len(c.Words))
	for code, word := range c.Words {
		place, known := places[Loose(word)]
		if !known {
			place = int32(len(kept))
			kept = append(kept, code)
			places[Loose(word)] = place
		} else if counts[code] > counts[kept[place]] {
			kept[place] = code
		}
		codes[code] = place
	}
	if len(kept) == len(c.Words) {
		return
	}
	var merged []string
	for code, word := range c.Words {
		if kept[codes[code]] != code {
			merged = append(merged, word)
		}
	}
	t.notef("Taken for other spellings of a value of %v: %s (--categories).", c, Listed(merged))
	for row, code := range c.codes {
		if code >= 0 {
			c.codes[row] = codes[code]
		}
	}
	words := make([]string, len(kept))
	for place, code := range kept {
		words[place] = c.Words[code]
	}
	c.Words = words
}

// caseMatters reports whether a word with capitals inside, such as AaBb, or of one letter
// over and over, such as Aaa, stands beside another case of itself.
func caseMatters(words []string) bool {
	cases := map[string]int{}
	for _, word := range words {
		cases[strings.ToLower(word)]++
	}
	for _, word := range words {
		lower := strings.ToLower(word)
		first, size := utf8.DecodeRuneInString(lower)
		oneLetter := len(lower) > 2*size && strings.Trim(lower, string(first)) == ""
		if cases[lower] > 1 && (oneLetter || !isPlainlyCased(word)) {
			return true
		}
	}
	return false
}
