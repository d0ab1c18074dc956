package config

// ChannelType is one value of a channel's type key: a platform, as far as the config must know it.
type ChannelType struct {
	// Name is in lower case.
	Name string
	// Keys names the optional keys of [Channel] that the type takes, such as "token" and "webhook".
	Keys []string
	// Settings, if set, returns a pointer to a new struct that holds the type's defaults. The entry's
	// further keys are decoded into it by its yaml tags, and it becomes [Channel.Settings].
	Settings func() any
	// Check, if set, validates an entry ahead of the checks that all channels share.
	Check func(c *Checker, channel *Channel)
}

func standardChannels() []ChannelType {
	return []ChannelType{
		{Name: "slack", Keys: []string{"bot_token", "app_token", "webhook", "signing_secret"}},
		{Name: "discord", Keys: []string{"token"}},
		{Name: "telegram", Keys: []string{"token", "webhook", "secret_token"}},
		{Name: "web", Keys: []string{"token"}, Settings: withDefaults[WebChannel]},
	}
}

func (*Channel) variants(types Types) (key string, all []variant) {
	for _, t := range types.Channels {
		all = append(all, variant{t.Name, t.Keys, t.Settings})
	}
	return "type", all
}

func (ch *Channel) setSettings(_ Types, _ string, settings any) {
	ch.Settings = settings
	ch.Web, _ = settings.(*WebChannel)
}
