package table

import "testing"

func TestAlignedColumnsAndSingleQuotes(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"spaces, then a tab and a name": {
			"18.0   8   307.0   1\t\"chevy malibu\"\n15.0   4   ?       3\t\"plymouth 'cuda\"\n",
			"[18 15] [8 4] [307 _] [1 3] ['chevy malibu' 'plymouth 'cuda']",
		},
		"tabs or spaces by the line": {"1.5\t2\t3\n4.5 5\t\t6\n7.5  8 9\n", "[1.5 4.5 7.5] [2 5 8] [3 6 9]"},
		"spaces within tabbed cells": {"a\tb\nNew York\t1\nSan Jose\t2\n", "a['New York' 'San Jose'] b[1 2]"},
		"single quotes":              {"'a','b'\n'1.5','x, y'\n'2','it''s'\n", "a[1.5 2] b['x, y' 'it's']"},
		"single quotes and spaces":   {"1 'big cat' 3\n4 'dog' 6\n7 'dog' 9\n", "[1 4 7] ['big cat' 'dog' 'dog'] [3 6 9]"},
		"quoted gaps":                {"a;b\n'?';'x'\n'2,5';'x'\n", "a[_ 2.5] b['x' 'x']"},
		"apostrophes":                {"a,b,c\n'tis,1,dogs'\nO'Neil,2,x\nx,3,y\n", "a[''tis' 'O'Neil' 'x'] b[1 2 3] c['dogs'' 'x' 'y']"},
		"codes among numbers":        {"t,y\n113803,0\nPC 17599,1\n373450,0\nA/5 21171,1\n330877,1\n", "t['113803' 'PC 17599' '373450' 'A/5 21171' '330877'] y[0 1 0 1 1]"},
	} {
		t.Run(name, func(t *testing.T) { checkRead(t, c.text, Options{}, c.want) })
	}
}

func TestVersion1KeepsSingleQuotes(t *testing.T) {
	table, err := File("a,b\n'x',1\n'y',2\n").Read(Options{}, Known{Version1: true})
	if err != nil || render(table) != "a[''x'' ''y''] b[1 2]" {
		t.Errorf("got %+v, %v", table, err)
	}
}
