package core

import (
	"slices"
	"strings"
	"testing"
)

const (
	policy        = "Returns are free within 30 days, and we pay the postage. The money goes back to the card that you paid with, usually within a week."
	promise       = "Returns are free within 30 days and we pay the postage, so I will refund the whole price to the card that you paid with."
	policyChinese = "三十天内可以免费退货，运费由我们承担。退款会原路退回到您付款时使用的银行卡，通常一周内到账。"
)

func TestWhichTextBesideACallIsDelivered(t *testing.T) {
	reworded := strings.Replace(policy, "usually", "**mostly**", 1)
	otherNumber := strings.Replace(policy, "30", "60", 1)
	for _, c := range []struct {
		beside      besideCalls
		final, want string
	}{
		{besideCalls{"Let me look.", policy, ""}, "As explained above.", policy + "\n\nAs explained above."},
		{besideCalls{"Let me look that up for you in our order system right away. I'll check the state of the order first, and then the rules for refunds."}, "Done.", "Done."},
		{besideCalls{"Ich schaue kurz nach."}, "Erledigt.", "Erledigt."},
		{besideCalls{"Let me look.", "Returns are free."}, "See above.", "Returns are free.\n\nSee above."},
		{besideCalls{"Checking the order now."}, "See above.", "See above."},
		{besideCalls{"Let me explain: returns are free."}, "See above.", "Let me explain: returns are free.\n\nSee above."},
		{besideCalls{"Let me look at order 17:"}, "See above.", "See above."},
		{besideCalls{promise}, "See above.", promise + "\n\nSee above."},
		{besideCalls{promise}, "Done.", "Done."},
		{besideCalls{policyChinese}, "已办理。", policyChinese + "\n\n已办理。"},
		{besideCalls{"好的，让我查一下您的订单，请稍等。"}, "如上所述。", "如上所述。"},
		{besideCalls{policy, policy}, "Done.", policy + "\n\nDone."},
		{besideCalls{policy}, "Done. " + policy, "Done. " + policy},
		{besideCalls{policy}, reworded, reworded},
		{besideCalls{policy}, otherNumber, policy + "\n\n" + otherNumber},
		{besideCalls{policy}, "Returns are free within 30 days.", policy},
		{besideCalls{policyChinese}, "已办理。" + policyChinese, "已办理。" + policyChinese},
	} {
		if got := c.beside.with(c.final); got != c.want {
			t.Errorf("%q and %q gave %q", c.beside, c.final, got)
		}
	}
}

func TestThePreviewKeepsAnAnswerOnce(t *testing.T) {
	var shown []string
	preview := besideCalls{policy}.preview(func(text string) { shown = append(shown, strings.Replace(text, policy, "P", 1)) })
	for _, text := range []string{"Do", "Done", "", "Returns", policy + " Bye", "Oh"} {
		preview(text)
	}
	if want := []string{"P", "P\n\nDo", "P\n\nDone", "P", "P", "P Bye", "P\n\nOh"}; !slices.Equal(shown, want) {
		t.Errorf("got %q", shown)
	}
}
