//! Walks across the demo world. Start the server with `cargo run --release`, then:
//!
//!     cargo run --example find_path [ADDRESS]

use waypost_client::api::{FindPathRequest, PathShape};
use waypost_client::glam::vec3;
use waypost_client::{Client, Error};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = Client::new(std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".to_owned()))?;
    let (camp, well) = (vec3(-100.0, 0.0, -90.0), vec3(60.0, 0.0, 50.0));

    let path = client.find_path(FindPathRequest::new("valley", camp, well)).await?;
    println!("From the camp to the village: {:?}, {:.1} m", path.outcome, path.length);
    for point in &path.points {
        println!("  {point:.1}");
    }

    let spots = client.random_points("valley", well, 15.0, 5).await?.points;
    let stroll =
        |&spot| FindPathRequest { shape: PathShape::Smooth.into(), ..FindPathRequest::new("valley", well, spot) };
    for (spot, path) in spots.iter().zip(client.find_paths(spots.iter().map(stroll).collect()).await?) {
        println!("A stroll to {spot:.1} is {:.1} m", path?.length);
    }
    Ok(())
}
