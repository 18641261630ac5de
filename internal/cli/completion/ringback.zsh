autoload -U +X compinit bashcompinit
(( $+functions[compdef] )) || compinit
bashcompinit
complete -o default -C ringback ringback
