complete -o default -C ringback ringback
