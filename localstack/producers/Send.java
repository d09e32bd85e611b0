import io.openlineage.client.Clients;
import io.openlineage.client.OpenLineage;
import java.net.URI;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.UUID;

/** Does what send.py does, through OpenLineage's Java client, on which the listeners of Spark and Glue are built. */
public class Send {
  public static void main(String[] args) throws Exception {
    String name = args[0];
    OpenLineage ol = new OpenLineage(URI.create("https://example.com/e2e"));
    try (var client = Clients.newClient()) {
      client.emit(
          ol.newRunEventBuilder()
              .eventType(OpenLineage.RunEvent.EventType.COMPLETE)
              .eventTime(ZonedDateTime.now())
              .run(ol.newRunBuilder().runId(UUID.randomUUID()).build())
              .job(ol.newJobBuilder().namespace("e2e").name(name).build())
              .inputs(List.of(ol.newInputDatasetBuilder().namespace("s3://etlog-e2e").name("in-" + name).build()))
              .outputs(List.of(ol.newOutputDatasetBuilder().namespace("s3://etlog-e2e").name("out-" + name).build()))
              .build());
    }
  }
}
