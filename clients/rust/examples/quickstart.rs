#[tokio::main]
async fn main() -> keepsake_client::Result<()> {
    let ada = keepsake_client::Client::from_env().await?.user("ada");
    ada.remember("Is allergic to sesame").await?;
    println!("{}", ada.recall("What can't I eat?").await?.context);
    Ok(())
}
