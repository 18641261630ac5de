complete -c ringback -a '(COMP_LINE=(commandline -cp) ringback)'
