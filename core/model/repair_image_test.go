package model

import (
	"fmt"
	"slices"
	"testing"
)

func TestImagesOfResultsFollowAllResultsInAUsersMessage(t *testing.T) {
	unanswered := []Message{
		{Role: RoleUser, Text: "Look."},
		{Role: RoleAssistant, Calls: []Call{{ID: "a", Name: "shoot"}, {ID: "b", Name: "shoot"}}},
		{Role: RoleTool, CallID: "a", Text: "One.", Images: []Image{{Key: "one"}}},
		{Role: RoleTool, CallID: "b", Text: "Two.", Images: []Image{{Key: "two"}}},
	}
	var got []string
	for _, m := range repair(fitted{history: [][]Message{unanswered}, current: []Message{{Role: RoleUser, Text: "Well?"}}}) {
		line := string(m.Role)
		for _, image := range m.Images {
			line += fmt.Sprintf(" [%s]", image.Key)
		}
		got = append(got, line)
	}
	want := []string{"user", "assistant", "tool", "tool", "user [one] [two]", "assistant", "user"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
