# Completion of the fusec command for bash.
_fusec() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
  # bash makes a word of the "=" in --fuse=full.
  [[ $word == = ]] && word=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  case $previous in
    --emit) choices='cuda ptx cubin c ir dot' ;;
    --fuse) choices='none pointwise full' ;;
    --math) choices='strict fast' ;;
    --device) choices='auto cpu cuda sim' ;;
    --gpu) choices='t4 a100-40gb a100 rtx4090 h100 h200 b200' ;;
    --arch) choices='sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121' ;;
    *) [[ $word == -* ]] && choices='--bench --check --explain --sweep --run --emit --export
         --devices --help --version --define --fuse --math --device --gpu --arch --threads --tune
         --backward --input --seed --rtol --atol --output --name --json --csv --html --svg
         --traffic --rate' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _fusec fusec
