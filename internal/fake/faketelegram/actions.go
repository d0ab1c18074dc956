package faketelegram

import (
	"encoding/json"
	"strconv"
)

func (s *Server) member(r Request) (any, *refusal) {
	if _, _, no := s.target(r); no != nil {
		return nil, no
	}
	id, err := strconv.ParseInt(r.Params.Get("user_id"), 10, 64)
	if err != nil || id < firstUser {
		return nil, badRequest("PARTICIPANT_ID_INVALID")
	}
	return Object{"status": "member", "user": user(int(id - firstUser))}, nil
}

func (s *Server) setReaction(r Request) *refusal {
	chat, _, no := s.target(r)
	if no != nil {
		return no
	}
	var reactions []struct{ Type, Emoji string }
	if json.Unmarshal([]byte(r.Params.Get("reaction")), &reactions) != nil || len(reactions) != 1 || reactions[0].Type != "emoji" {
		return s.malformed(r, "can't parse reaction types")
	}
	if m := s.find(r.Params.Get("message_id")); m == nil || m.chat != chat {
		return badRequest("message to react not found")
	}
	return nil
}
