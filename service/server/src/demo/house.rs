//! `house`: an OBJ model with a garden, two floors and stairs, which can be walked and flown.

use super::blocks::Blocks;

pub(super) fn file() -> super::File {
    let mut house = Blocks::default();
    house.add([-20.0, -0.5, -16.0], [20.0, 0.0, 16.0]);
    // Walls, with a door in the low-z side. The upper floor is a roof terrace behind a parapet.
    house.add([-10.0, 0.0, -8.0], [-2.0, 5.2, -7.5]);
    house.add([2.0, 0.0, -8.0], [10.0, 5.2, -7.5]);
    house.add([-2.0, 3.0, -8.0], [2.0, 5.2, -7.5]);
    house.add([-10.0, 0.0, 7.5], [10.0, 5.2, 8.0]);
    house.add([-10.0, 0.0, -8.0], [-9.5, 5.2, 8.0]);
    house.add([9.5, 0.0, -8.0], [10.0, 5.2, 8.0]);
    // A wall across the hall.
    house.add([-5.0, 0.0, -1.0], [9.5, 3.7, -0.5]);
    // The upper floor, open over the stairs.
    house.add([-9.5, 3.7, -7.5], [9.5, 4.0, 4.0]);
    house.add([4.0, 3.7, 4.0], [9.5, 4.0, 7.5]);
    house.add_stairs([-6.0, 0.0, 4.0], [4.0, 4.0, 7.5]);
    ("house.obj".to_owned(), house.to_obj())
}
