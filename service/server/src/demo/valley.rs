pub(super) fn files() -> Vec<super::File> {
    vec![]
}
