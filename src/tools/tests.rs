use super::values::*;

#[test]
fn ids_as_people_type_them() {
    for typed in ["T-000002", "T-2", "t-02", "T2", "#2", "#T-2", " 2\n", "T\u{2011}000002"] {
        assert_eq!(task_id(typed).as_deref(), Some("T-000002"), "{typed}");
    }
    for other in ["", "T-", "-2", "+2", "2.0", "TASK-2", "T-2,T-3", "4111111111"] {
        assert_eq!(task_id(other), None, "{other}");
    }
}

#[test]
fn choices_as_people_type_them() {
    let status = |typed| choice(typed, STATUSES.iter().copied());
    for typed in ["In Progress", "in-progress", "INPROGRESS", " in\u{a0}progress\n"] {
        assert_eq!(status(typed), Some("in_progress"));
    }
    assert_eq!(
        [status("Canceled"), status("--done"), status("todo")],
        [Some("cancelled"), None, None]
    );
}
