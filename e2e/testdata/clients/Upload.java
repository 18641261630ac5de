import java.io.File;
import java.nio.charset.StandardCharsets;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.entity.mime.HttpMultipartMode;
import org.apache.http.entity.mime.MultipartEntityBuilder;
import org.apache.http.impl.client.HttpClients;

class Upload {
    public static void main(String[] args) throws Exception {
        var post = new HttpPost(System.getenv("URL"));
        post.setHeader("Authorization", "Bearer " + System.getenv("KEY"));
        post.setEntity(MultipartEntityBuilder.create()
            .setMode(HttpMultipartMode.RFC6532)
            .setCharset(StandardCharsets.UTF_8)
            .addBinaryBody("file", new File(args[0]))
            .build());
        try (var client = HttpClients.createDefault()) {
            client.execute(post).getEntity().writeTo(System.out);
        }
    }
}
