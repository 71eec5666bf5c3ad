# Copies the folder $1 to the S3 prefix $2. If it holds the file $3, it is rank 0's too, and rank 0 uploads it later:
# a copy made now could fail on a file that is being written, and take the run down.
upload() {
  from=$1 to=$2 mark=$3
  shift 3
  if [ "${JOB_COMPLETION_INDEX:-0}" = 0 ]; then
    rm -f "$from/$mark"
  elif [ -e "$from/$mark" ]; then
    echo "tao-compile: rank 0 is still at work in $from, and uploads it when it ends"
    return 0
  fi
  # TAO's `*_latest.pth` is a link. Of two ranks' files with one name, the newer stays.
  rclone copy --links --update --exclude "/$mark" "$@" "$from" ":s3:$to"
  echo "tao-compile: $from is now in s3://$to"
}
