//! The patrols of `valley`, as a server's SQL script.

const SCRIPT: &str = "\
INSERT INTO waypoint_data (id, point, position_x, position_y, position_z, orientation, delay) VALUES
-- A guard goes round the village, in at one gate and out at the other.
(1, 1, 28, 20, 52, 4.71, 3000),
(1, 2, 60, 20, 50, NULL, 0),
(1, 3, 56, 20, 82, NULL, 3000),
-- A fisher's route is broken: its second point is on the island.
(2, 1, -30, 20, -62, NULL, 5000),
(2, 2, -30, 20, -25, NULL, 5000);
";

pub(super) fn file() -> super::File {
    ("patrols/valley.sql".to_owned(), SCRIPT.into())
}
