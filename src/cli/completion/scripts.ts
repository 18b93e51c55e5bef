// Each shell hands the words typed so far to `opencode-session completions SHELL -- WORDS`, and shows the answer.

const bash = `_opencode_session() {
  local words=() lines word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do [[ $word == = ]] || words+=("$word"); done
  mapfile -t lines < <("$1" completions bash -- "\${words[@]}" "$2" 2>/dev/null)
  case \${lines[0]} in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *)
      compopt -o nosort
      # Titles are added only while bash is listing, so that none can land on the command line.
      if ((COMP_TYPE == 63 && \${#lines[@]} > 1)); then
        COMPREPLY=("\${lines[@]/$'\\t'/  }")
      else
        COMPREPLY=("\${lines[@]%%$'\\t'*}")
      fi
      ;;
  esac
}
complete -F _opencode_session opencode-session`

const zsh = `#compdef opencode-session
_opencode-session() {
  local -a lines
  lines=(\${(f)"$(\${(Q)words[1]} completions zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  case $lines[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    *)
      lines=(\${lines/$'\\t'/:})
      _describe -V opencode-session lines
      ;;
  esac
}
if [[ $funcstack[1] == _opencode-session ]]; then
  _opencode-session
else
  compdef _opencode-session opencode-session
fi`

const fish = `function __opencode_session_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] completions fish -- $words[2..] "$current" 2>/dev/null)
    switch "$lines[1]"
        case :files
            __fish_complete_path "$current"
        case :folders
            __fish_complete_directories "$current"
        case '*'
            string join \\n -- $lines
    end
end
complete --command opencode-session --no-files --keep-order --arguments '(__opencode_session_complete)'`

export const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }))
